"""`ti.tools.VideoManager`"""

import os
import sys
from typing import Any

import _pictures


class VideoManager:
    def __init__(
        self,
        output_dir: str,
        video_filename: Any = None,
        width: Any = None,
        height: Any = None,
        post_processor: Any = None,
        framerate: float = 24,
        automatic_build: bool = True,
    ) -> None:
        self.directory, self.frame_directory = str(output_dir), os.path.join(str(output_dir), "frames")
        self.video_filename, self.width, self.height = video_filename, width, height
        self.post_processor, self.framerate, self.automatic_build = post_processor, framerate, automatic_build
        self.frame_counter, self._lacks_ffmpeg = 0, False
        self._paths: list[str] = []
        os.makedirs(self.frame_directory, exist_ok=True)

    def get_frame_directory(self) -> str:
        return self.frame_directory

    def get_output_filename(self, suffix: str) -> str:
        return os.path.join(self.directory, os.path.splitext(self.video_filename or "video")[0] + suffix)

    def write_frame(self, img: Any) -> None:
        from taichi.tools import imresize

        if self.post_processor:
            img = self.post_processor.process(img)
        if self.width is None:
            self.width, self.height = img.shape[:2]
        path = os.path.join(self.frame_directory, f"{self.frame_counter:06d}.png")
        is_resized = tuple(img.shape[:2]) != (self.width, self.height)
        _pictures.write_image(imresize(img, self.width, self.height) if is_resized else img, path)
        self._paths.append(path)
        self.frame_counter += 1
        if self.automatic_build and self.frame_counter >= 4 and self.frame_counter & (self.frame_counter - 1) == 0:
            self._build_so_far()

    def write_frames(self, images: Any) -> None:
        for img in images:
            self.write_frame(img)

    def clean_frames(self) -> None:
        while self._paths:
            os.remove(self._paths.pop())

    def make_video(self, mp4: bool = True, gif: bool = True) -> None:
        if not self._paths:
            raise ValueError("there are no frames to make a video of")
        if gif:
            _pictures.make_gif(self._paths, self.get_output_filename(".gif"), self.framerate)
        if mp4:
            _pictures.make_mp4(self._paths, self.get_output_filename(".mp4"), self.framerate)

    def _build_so_far(self) -> None:
        """The program did not ask for this one, so a missing ffmpeg must not stop it."""
        try:
            self.make_video(mp4=not self._lacks_ffmpeg)
        except FileNotFoundError as error:
            self._lacks_ffmpeg = True
            sys.stderr.write(f"warning: {error}\n")

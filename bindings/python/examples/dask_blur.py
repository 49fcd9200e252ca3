"""Maps a kernel over the blocks of an array, with halos, on a local cluster of processes."""

import dask.array
import numpy as np
from blur_kernels import RADIUS, blur
from dask.distributed import Client, LocalCluster

if __name__ == "__main__":
    image = np.random.default_rng(0).random((600, 500), dtype=np.float32)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster):
        blocks = dask.array.from_array(image, chunks=(150, 250))
        blurred = blocks.map_overlap(blur, depth=RADIUS, boundary="nearest", dtype=image.dtype).compute()
    print(f"{blocks.npartitions} blocks differ from one process's result by {abs(blurred - blur(image)).max()}")

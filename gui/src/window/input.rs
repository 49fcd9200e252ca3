//! A window's keys, buttons and cursor, in the order in which they changed and under Taichi's names.

use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, KeyLocation, NamedKey, PhysicalKey};
use winit::platform::modifier_supplement::KeyEventExtModifierSupplement;

/// A touchpad's scroll of so many pixels counts as a wheel's notch.
const PIXELS_FOR_A_NOTCH: f64 = 15.0;
/// A window that shows no frames, while another does, must not grow.
const MOST_INPUTS: usize = 1 << 12;

pub enum Input {
    /// A key or a button, and whether it went down.
    Key(String, bool),
    /// From 0 to 1, with `y` upward.
    Motion([f64; 2]),
    Wheel([f64; 2]),
}

#[derive(Default)]
pub struct Inputs {
    waiting: Vec<Input>,
    down: Vec<String>,
}

impl Inputs {
    pub fn take(&mut self) -> Vec<Input> {
        std::mem::take(&mut self.waiting)
    }

    pub fn add(&mut self, event: WindowEvent, size: PhysicalSize<u32>) {
        match event {
            WindowEvent::KeyboardInput { event, .. } => self.set(key_name(&event), event.state.is_pressed()),
            WindowEvent::MouseInput { state, button, .. } => match button {
                MouseButton::Left => self.set("LMB".into(), state.is_pressed()),
                MouseButton::Middle => self.set("MMB".into(), state.is_pressed()),
                MouseButton::Right => self.set("RMB".into(), state.is_pressed()),
                _ => {}
            },
            WindowEvent::CursorMoved { position, .. } => {
                self.waiting.pop_if(|last| matches!(last, Input::Motion(_)));
                self.push(Input::Motion([
                    position.x / f64::from(size.width),
                    1.0 - position.y / f64::from(size.height),
                ]));
            }
            WindowEvent::MouseWheel { delta, .. } => self.push(Input::Wheel(match delta {
                MouseScrollDelta::LineDelta(x, y) => [x.into(), y.into()],
                MouseScrollDelta::PixelDelta(pixels) => [pixels.x / PIXELS_FOR_A_NOTCH, pixels.y / PIXELS_FOR_A_NOTCH],
            })),
            // Their releases will go to another window.
            WindowEvent::Focused(false) => self.down.clone().into_iter().for_each(|name| self.set(name, false)),
            _ => {}
        }
    }

    /// A key that repeats is pressed only once.
    fn set(&mut self, name: String, is_down: bool) {
        if self.down.contains(&name) != is_down {
            self.down.retain(|other| *other != name);
            self.down.extend(is_down.then(|| name.clone()));
            self.push(Input::Key(name, is_down));
        }
    }

    fn push(&mut self, input: Input) {
        if self.waiting.len() == MOST_INPUTS {
            self.waiting.remove(0);
        }
        self.waiting.push(input);
    }
}

/// The character without Shift, or else X11's name.
fn key_name(event: &KeyEvent) -> String {
    let side = if event.location == KeyLocation::Right { 'R' } else { 'L' };
    match (event.key_without_modifiers(), event.physical_key) {
        (Key::Character(text), _) if text.is_ascii() => text.to_lowercase(),
        (Key::Named(NamedKey::Space), _) => " ".into(),
        (Key::Named(NamedKey::Enter), _) => "Return".into(),
        (Key::Named(NamedKey::Backspace), _) => "BackSpace".into(),
        (Key::Named(NamedKey::CapsLock), _) => "Caps_Lock".into(),
        (Key::Named(key @ (NamedKey::Shift | NamedKey::Control | NamedKey::Alt)), _) => format!("{key:?}_{side}"),
        (Key::Named(key), _) => format!("{key:?}").replace("Arrow", ""),
        // In another script, W, A, S and D are where a US keyboard has them.
        (_, PhysicalKey::Code(code)) => format!("{code:?}").replace("Key", "").to_lowercase(),
        (_, PhysicalKey::Unidentified(_)) => "Unknown".into(),
    }
}

//! The keys of Emacs, with Enter, Tab and Backspace made to suit Python.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use reedline::ReedlineEvent::{self, Edit, Enter, Menu, MenuAccept, MenuNext, MenuPrevious, Multiple, UntilFound};
use reedline::{EditCommand, EditMode, Emacs, PromptEditMode, ReedlineRawEvent, default_emacs_keybindings};

use super::indentation::FreshIndentation;
use crate::repl::input::INDENT;

pub const COMPLETION_MENU: &str = "completion";
pub const INDENTATION_MENU: &str = "indentation";

pub struct Keys {
    emacs: Emacs,
    fresh: FreshIndentation,
}

impl Keys {
    pub fn new(fresh: FreshIndentation) -> Self {
        let then_indent = |event| Multiple(vec![event, Menu(INDENTATION_MENU.into())]);
        // A search of the history passes over all but the last.
        let enter = UntilFound(vec![MenuAccept, then_indent(Enter), Enter]);
        let mut keys = default_emacs_keybindings();
        keys.add_binding(KeyModifiers::NONE, KeyCode::Enter, enter.clone());
        // This is how Enter arrives if it was typed while a kernel ran.
        keys.add_binding(KeyModifiers::CONTROL, KeyCode::Char('j'), enter);
        keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, then_indent(Edit(vec![EditCommand::InsertNewline])));
        keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, UntilFound(vec![Menu(COMPLETION_MENU.into()), MenuNext]));
        keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, MenuPrevious);
        Self { emacs: Emacs::new(keys), fresh }
    }
}

impl EditMode for Keys {
    fn parse_event(&mut self, event: ReedlineRawEvent) -> ReedlineEvent {
        let (event, fresh) = (Event::from(event), self.fresh.take());
        let erase = |count| vec![EditCommand::Backspace; count];
        let key = event.as_key_event().filter(|key| key.modifiers.is_empty()).map(|key| key.code);
        let brings_indentation =
            key == Some(KeyCode::Char(' ')) || event.as_paste_event().is_some_and(|text| text.starts_with([' ', '\t']));
        match (key, ReedlineRawEvent::try_from(event).map_or(ReedlineEvent::None, |raw| self.emacs.parse_event(raw))) {
            (Some(KeyCode::Backspace), _) if fresh >= INDENT.len() => {
                self.fresh.set(fresh - INDENT.len());
                Edit(erase(INDENT.len()))
            }
            // It replaces ours, so that a paste that arrives slowly is not indented twice.
            (_, Edit(edits)) if brings_indentation => Edit([erase(fresh), edits].concat()),
            (_, usual) => usual,
        }
    }

    fn edit_mode(&self) -> PromptEditMode {
        self.emacs.edit_mode()
    }
}

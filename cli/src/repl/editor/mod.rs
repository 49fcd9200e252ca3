//! Takes inputs from a terminal, through reedline.

mod completion;
mod highlighting;
mod indentation;
mod keys;

use std::borrow::Cow;
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use etcetera::BaseStrategy;
use parking_lot::Mutex;
use reedline::{
    ColumnarMenu, FileBackedHistory, HISTORY_SIZE, MenuBuilder, PromptEditMode, PromptHistorySearch,
    PromptHistorySearchStatus, Reedline, ReedlineMenu, Signal,
};

use self::completion::Completer;
use self::indentation::{FreshIndentation, Indenter, Validator};
use self::keys::{COMPLETION_MENU, INDENTATION_MENU, Keys};
use super::session::Session;

pub fn converse(session: Session) -> io::Result<ExitCode> {
    let session = Arc::new(Mutex::new(session));
    let mut editor = new_editor(&session);
    writeln!(io::stderr(), "fajin {}, with `ti` imported. `:help` lists the commands.", env!("CARGO_PKG_VERSION"))?;
    let mut keeps_history = match open_history() {
        Ok(history) => {
            editor = editor.with_history(Box::new(history));
            true
        }
        Err(error) => note_lost_history(&error)?,
    };
    loop {
        match editor.read_line(&Prompt)? {
            Signal::Success(text) => {
                // At once, since the input may be one that has to be killed.
                if keeps_history && let Err(error) = editor.sync_history() {
                    keeps_history = note_lost_history(&error)?;
                }
                session.lock().submit(&text)?;
            }
            Signal::CtrlD => return Ok(ExitCode::SUCCESS),
            _ => {}
        }
        if let Some(status) = session.lock().exit_status {
            return Ok(status.into());
        }
    }
}

fn new_editor(session: &Arc<Mutex<Session>>) -> Reedline {
    let menu = |name| Box::new(ColumnarMenu::default().with_name(name).with_marker(PROMPT));
    let fresh = FreshIndentation::default();
    Reedline::create()
        .use_bracketed_paste(true)
        .with_ansi_colors(super::allows_colour())
        .with_highlighter(Box::new(highlighting::Highlighter))
        .with_validator(Box::new(Validator))
        .with_completer(Box::new(Completer(session.clone())))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu(COMPLETION_MENU).with_word_chars("_"))))
        .with_menu(ReedlineMenu::WithCompleter {
            menu: menu(INDENTATION_MENU),
            completer: Box::new(Indenter(fresh.clone())),
        })
        .with_edit_mode(Box::new(Keys::new(fresh)))
}

fn open_history() -> Result<FileBackedHistory, Box<dyn Error>> {
    let path = match std::env::var_os("FAJIN_HISTORY").filter(|path| !path.is_empty()) {
        Some(path) => std::path::absolute(path)?,
        None => {
            let folders = etcetera::base_strategy::choose_native_strategy()?;
            folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("fajin").join("history")
        }
    };
    let history = FileBackedHistory::with_file(HISTORY_SIZE, path.clone());
    Ok(history.map_err(|error| format!("cannot open {}: {error}", path.display()))?)
}

fn note_lost_history(reason: &impl std::fmt::Display) -> io::Result<bool> {
    writeln!(io::stderr(), "note: the history will not be kept: {reason}").map(|()| false)
}

const PROMPT: &str = ">>> ";

struct Prompt;

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        PROMPT.into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "... ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        let verdict =
            if matches!(search.status, PromptHistorySearchStatus::Failing) { "no match for" } else { "search" };
        format!("({verdict} `{}`) ", search.term).into()
    }
}

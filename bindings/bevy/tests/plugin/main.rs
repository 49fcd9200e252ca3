//! The plugin in a headless app, with a real asset folder and Bevy's file watcher.

mod game;
mod hosting;
mod reloading;

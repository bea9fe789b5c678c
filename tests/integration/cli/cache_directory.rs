//! `CALDAV_CACHE_DIR` through the binary, with real files. `simulation::restarts` has the faults.

use crate::loopback::{Mock, THAT_DAY, account_with};
use crate::program::{Program, assert_mentions, files_in};
use std::fs;
use std::path::Path;
use tempfile::{NamedTempFile, tempdir};

fn cached(mock: &Mock, directory: &Path) -> Program {
    Program::logged_in(&mock.url).with("CALDAV_CACHE_DIR", directory)
}

fn assert_lists_lunch(program: Program) {
    assert_eq!(
        program.run(&["call", "list_events", THAT_DAY]).json()["events"][0]["summary"],
        "Lunch"
    );
}

#[test]
fn a_restart_downloads_no_entry_and_its_trace_replays_without_the_cache() {
    let (mock, parent, traces) = (
        Mock::caldav(account_with("Lunch").0),
        tempdir().unwrap(),
        tempdir().unwrap(),
    );
    let directory = parent.path().join("cache");
    assert_lists_lunch(cached(&mock, &directory));
    #[cfg(unix)]
    for (path, mode) in files_in(&directory)
        .into_iter()
        .map(|file| (file, 0o600))
        .chain([(directory.clone(), 0o700)])
    {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777,
            mode
        );
    }

    assert_lists_lunch(cached(&mock, &directory).with("CALDAV_TRACE", traces.path()));
    parent.close().unwrap();
    let trace = &files_in(traces.path())[0];
    let text = fs::read_to_string(trace).unwrap();
    assert!(
        !text
            .lines()
            .any(|line| line.contains("multistatus") && line.contains("Lunch")),
        "{text}"
    );
    assert_mentions(
        &Program::new()
            .run(&["replay", "--timeline", trace.to_str().unwrap()])
            .success(),
        &["exactly"],
    );
}

#[test]
fn damaged_files_are_replaced_and_a_directory_that_cannot_be_made_changes_no_answer() {
    let (mock, directory) = (Mock::caldav(account_with("Lunch").0), tempdir().unwrap());
    assert_lists_lunch(cached(&mock, directory.path()));
    let files = files_in(directory.path());
    assert!(!files.is_empty());
    for file in &files {
        fs::write(file, "damaged").unwrap();
    }
    assert_lists_lunch(cached(&mock, directory.path()));
    assert!(
        files
            .iter()
            .all(|file| fs::read(file).unwrap().starts_with(b"caldav-mcp cache 2 "))
    );

    assert_lists_lunch(cached(
        &mock,
        &NamedTempFile::new().unwrap().path().join("cache"),
    ));
}

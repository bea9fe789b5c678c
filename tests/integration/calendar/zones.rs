//! The built-in zone database against the current IANA release, and what an answer says where they differ.

use super::entries::instant;
use caldav_mcp::calendar::clock::{DAY, Instant};
use caldav_mcp::calendar::iana::Iana;

#[test]
#[ignore = "needs Python's tzdata: .ci/run zones"]
fn every_zone_has_the_offsets_of_the_current_release_or_is_known_not_to() {
    let table = std::fs::read_to_string(std::env::var("CALDAV_MCP_ZONES").unwrap()).unwrap();
    assert!(table.lines().count() > 500);
    let mut surprises = Vec::new();
    for line in table.lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers: Vec<i64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        let Some(zone) = Iana::named(name) else {
            surprises.push(format!("{name} is missing"));
            continue;
        };
        let ends = numbers.iter().step_by(2).skip(1).copied().chain([instant("2038-01-01").0]);
        let probes = numbers.chunks(2).zip(ends).flat_map(|(change, end)| {
            (change[0]..end).step_by(DAY as usize).chain([end - 1]).map(|at| (Instant(at), change[1]))
        });
        let wrong: Vec<_> = probes.filter(|&(at, offset)| zone.offset_at(at) != offset).map(|(at, _)| at).collect();
        let found = wrong.first().zip(wrong.last()).map(|(first, last)| *first..last.plus(1));
        let is_admitted = match (&found, zone.outdated()) {
            (Some(found), Some(known)) => known.start <= found.start && found.end <= known.end,
            (found, known) => found.is_none() && known.is_none(),
        };
        if !is_admitted {
            surprises.push(format!("{name} is wrong in {found:?}, and is listed with {:?}", zone.outdated()));
        }
    }
    assert!(surprises.is_empty(), "update time-tz, or OUTDATED in iana.rs:\n{}", surprises.join("\n"));
}

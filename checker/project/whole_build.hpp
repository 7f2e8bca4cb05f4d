// Whether as much of a build was measured as its releases were frozen with. A type that is absent only
// because its file or its configuration was not looked at must not count as gone, or as grown into another
// layout.
#pragma once

#include "checker/model/snapshot.hpp"

namespace memcontract::project {

/// Whether the release has layouts that may be those of the configurations which `now` leaves out.
bool needs_all_configurations(const model::Snapshot& then, const model::Snapshot& now);

/// Gives `now` a problem if its compile database is a recording, and lacks a file that the release compiled
/// and that still exists.
void report_unrecorded_files(const model::Snapshot& then, const std::string& release, const std::string& root,
                             model::Snapshot& now);

/// A sentence on the sources that were built and that the snapshot's recorded database lacks; empty if none.
/// It needs no release, and so speaks up before the first one is frozen from a part of the firmware.
std::string partial_recording_text(const model::Snapshot& snapshot, const std::string& root);

}  // namespace memcontract::project

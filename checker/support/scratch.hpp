// Cleaning up: however the program ends, no temporary file and no process that it started stays behind.
#pragma once

namespace memcontract::support {

/// A temporary folder that is gone when the program ends, be it by Ctrl-C or a crash. No signal handler could
/// do that while compilers still write there, so the program forks: the call returns in the child, and the
/// parent waits, ends what the child started, removes the folder and exits as the child did. Call it before
/// any thread starts. It becomes TMPDIR, so that all temporary files go there.
void enter_scratch_folder();

/// From here on the program finishes its work though it is interrupted. For the last few writes.
void defer_interrupts();

}  // namespace memcontract::support

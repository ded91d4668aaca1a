"""Does one job of `workers.call`. It imports next to nothing, since each job waits for its start."""

import os
import pickle
import sys

_NICENESS = 10  # Replies go first.

if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    work, given = pickle.loads(pickle.load(sys.stdin.buffer))
    pickle.dump(work(*given), sys.stdout.buffer)

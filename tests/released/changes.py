"""Where today's code rightly differs from the release on the same data, and why."""

# Regular expressions, searched for in each difference as the test prints it.
CORRECTED = [
    # After a question was renamed, the release made a dispute final and dropped the outcomes.
    r"/projects/renamed/traces/.*\.status: 'final' is now 'disputed'",
    r"/projects/renamed/traces/\d+/\.annotations: 3 items are now 2",
    r"/projects/renamed/disputes/.*: 0 items are now 1",
    r"/projects/(renamed/|\?.*results\[1\]).*\.traces\.(disputed: 0|final: 2) is now 1",
    # The release showed a reviewer's comment on one person's work to the trace's other labelers.
    r"^labeler2.*/overruled/.*\.reason: 'Step 2 misreads the page\.' is now ''",
    # The release counted practice and test traces among a person's traces. They now stand apart.
    r"(/timesheet/.*|/projects/maths/figures/)\.(traces: [235]|steps: (6|9|15)) is now",
]

# A table of the release that is gone or has fewer rows: where those rows went.
MOVED_ROWS = {
    "annotations_hearing": "They are in annotations_reviewerlease.",
    "annotations_cursor": "They only speed up the queue, which makes them again.",
}

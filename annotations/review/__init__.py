"""The pages and routes of reviewers, and the feedback that labelers read."""

"""The Quality tab: gold, practice and test traces, and each labeler's status."""

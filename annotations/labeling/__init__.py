"""The labeling page and its routes, and the editor that other pages borrow."""

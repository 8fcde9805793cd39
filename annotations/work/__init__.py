"""The life of human work: who may do what, and what follows from it. Only this changes a stage."""

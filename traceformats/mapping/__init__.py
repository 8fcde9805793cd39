"""Files of a shape of one's own: which of their fields hold the runs, the steps and their parts."""

"""The parts of a benchmark: measuring each episode, and the paper's tables and figures."""

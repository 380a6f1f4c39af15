"""From an experiment to its stream of examples, its trace of p-values, and the arithmetic of any one."""

"""The sidebar of controls, and the transport bar that plays the run.

Start with `sidebar`, which lists every control. The controls of its sections are in `data`,
`delta`, `teacher` and `predictor`. Each is a pair of functions that read and write the workbench,
given to one of the general widgets in `bound` and `number`.
"""

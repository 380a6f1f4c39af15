"""Teachers decide which labels are revealed, and when (Ryabko, Vovk and Gammerman, §3).

Start with `teacher`. A `Teacher` combines a laziness, which picks the labels that are ever revealed, with a
lag, which says how late they come. For one run it gives a `Timetable`, which the engine follows. The paper's
teachers, in `lags` and `laziness`, are blind to the data. Those in `looking` are not, and `recorded` replays
the one in a user's log.
"""

"""An invented table with categories, numbers, blanks, and two rows that have no label."""

import numpy as np


def staff_table(folder):
    generator, lines = np.random.default_rng(0), ["job,age,pay,label"]
    for row in range(302):
        job = generator.choice(["<b>cook", "=clerk", "nurse", ""], p=[0.3, 0.3, 0.3, 0.1])
        age, pay = generator.integers(20, 70), generator.integers(100, 900) + 0.5
        label = "" if row < 2 else "yes" if generator.random() < pay / 1000 else "no"
        lines.append(f"{job},{age},{pay},{label}")
    (path := folder / "staff.csv").write_text("\n".join(lines) + "\n")
    return path

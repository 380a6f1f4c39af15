"""The examples themselves, in the picture that suits their objects.

Start with `panel`, which gathers a `scene.Scene` and passes it to one of four pictures: `line`, `plane`,
`images`, or `points` for those placed by hand. `regions` colours and names the regions behind them.
"""

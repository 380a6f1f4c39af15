"""The Model page, which audits a model's own probabilities. Its numbers come from `analysis/claims.py`.

`reliability` asks whether they are true, `sets` puts the model's naive sets beside the conformal regions, and
`mistakes` lists the rows on which it was surest and wrong. The model has the accent colour throughout.
"""

"""The audit of a finished run as one web page, for a reader who has never heard of conformal prediction.

`writing.report_of` writes the words and the tables, and names the panels that go with them. Then
`gui.export.report` draws those panels, and `page.page_of` puts it all together. Only totals appear, and never
a row of the data.
"""

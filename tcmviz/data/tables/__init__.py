"""Turn a user's file, array or data frame into examples, and say how that was done.

Start reading at `reader.py`. It passes a table along one line of steps, and no step calls an earlier one:

1. Bytes. `files` opens, unpacks and decodes a file.
2. Cells and layout. `layout` finds the separator, the header and the first row of a text, and `delimited`
   reads its cells through the duckdb queries of `grid`. `formats` does the same for files that declare their
   own layout, and `arrays` for what Python gives.
3. Typed columns. `columns` holds each column as numbers, text or dates, by the rules of `spelling`.
4. Roles. `roles` decides what each column is for. It asks `labels` for the true label, `outputs` and
   `matching` for a model's outputs, `flaws` for what must not be a feature, and `subjects` for an identifier
   whose rows are near copies. `times` reads when each row and each label came, and `other_models` adds the
   outputs of further models for the same rows.
5. Examples. `examples` encodes the features, for the known rows and, through `data.new_rows`, for new ones.

`choices` holds both ends of the line: what the user may decide, and the preview of what was understood.
A column's *flaw* is the reason why it is not a feature unless the user asks for it.
"""

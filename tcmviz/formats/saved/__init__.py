"""Saved experiments: a JSON file that gives the same p-values whenever it is opened.

Start with `files`, which saves and opens them. `sidecars` stores arrays beside the file, and `tables` finds
a table that has moved or changed. `migrations` and `rereading` bring the files of earlier releases up to
date. docs/saving.md describes the format.
"""

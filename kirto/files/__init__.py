"""The bytes of files, and who may read them.

`stores` keeps bytes under their hash, and `custody` says who has them. `sources` is how a call reaches them.
Only `custody`, `models`, `uploads` and `downloads` need Django.
"""

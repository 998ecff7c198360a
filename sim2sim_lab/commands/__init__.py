"""The entry points. They import the engines and trainers late, so that a missing extra is a clear error."""

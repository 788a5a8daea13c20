"""Carrying out studies: the runner, its workers, its journal, and replays."""

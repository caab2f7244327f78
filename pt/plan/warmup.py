"""Imported while a fetch waits on the network: the slow things that planning needs next."""

import concurrent.futures.thread
import ctypes

import tomli_w

from index_schema.manifest import Manifest
from pt import engines, transaction
from pt.plan import building, placing

__all__ = ["building", "concurrent", "ctypes", "engines", "placing", "tomli_w", "transaction"]

Manifest.model_rebuild()

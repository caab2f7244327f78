"""`vectors.json`: steering directions, by model."""

from pydantic import ConfigDict, RootModel

from index_schema.base import Model, Text


class Vector(Model):
    """`value` is standard base64 of little-endian 32-bit floats."""

    name: Text
    value: str


class ModelVectors(Model):
    """The directions of one engine, or of one model file by its base name."""

    model: Text
    vectors: list[Vector]


class VectorsFile(RootModel[list[ModelVectors]]):
    """Steering vectors, as plank's store and a profile's `vectors.json` hold them."""

    model_config = ConfigDict(strict=True, defer_build=True)

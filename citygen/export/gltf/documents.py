"""The glTF writer that the options call for."""

from citygen.export.gltf.compression import CompressedDocument
from citygen.export.request import Options
from citygen.storage.glb import Document, Wardrobe


def open_document(wardrobe: Wardrobe, options: Options) -> Document:
    return CompressedDocument(wardrobe) if options.compress else Document(wardrobe)

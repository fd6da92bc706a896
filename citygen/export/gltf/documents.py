"""The glTF writer that the options call for."""

from citygen.dataset.glb import Document, MaterialSet
from citygen.export.gltf.compression import CompressedDocument
from citygen.export.request import Options


def open_document(material_set: MaterialSet, options: Options) -> Document:
    return CompressedDocument(material_set) if options.compress else Document(material_set)

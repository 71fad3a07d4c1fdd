"""Pictures are what Pillow gives, as for Keras's load_img."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from program import API, answer, assert_close

MODEL = API / "colour.h5"  # The mean of each channel, over 2 by 2 pixels.
PIXELS = np.random.default_rng(0).integers(0, 256, (7, 12, 3), np.uint8)


def means(picture, method=Image.NEAREST):
    return [np.asarray(picture.convert("RGB").resize((2, 2), method)).mean((0, 1))]


@pytest.mark.parametrize(
    ("name", "mode"),
    [("x.bmp", "P"), ("x.bmp", "1"), ("x.gif", "P"), ("x.webp", "RGBA"), ("x.png", "LA")],
)
def test_reads_every_kind_in_colour(tmp_path, name, mode):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / name)
    found = answer("run", MODEL, tmp_path / name, "--pixels=0:255")["y"]
    assert_close(found, means(Image.open(tmp_path / name)))


@pytest.mark.parametrize("method", ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"])
def test_resizes_by_the_method_asked_for(tmp_path, method):
    picture = Image.fromarray(PIXELS)
    picture.save(tmp_path / "x.png")
    found = answer("run", MODEL, tmp_path / "x.png", "--pixels=0:255", "--interpolation", method)
    assert_close(found["y"], means(picture, Image.Resampling[method.upper()]))


@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_turns_a_photo_upright(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    stored = Image.fromarray(PIXELS[:4, :8])
    stored.save(tmp_path / "x.png", exif=exif)
    upright = means(ImageOps.exif_transpose(Image.open(tmp_path / "x.png")))
    assert not np.allclose(upright, means(stored))
    assert_close(answer("run", MODEL, tmp_path / "x.png", "--pixels=0:255")["y"], upright)

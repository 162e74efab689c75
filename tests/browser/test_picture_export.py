import numpy as np
from PIL import Image


def test_a_saved_picture_holds_the_3d_surface(tab):
    tab.open("landscape?view=surface")
    with tab.page.expect_download(timeout=60_000) as download:
        tab.page.get_by_role("button", name="PNG").first.click()
    pixels = np.asarray(Image.open(download.value.path()).convert("RGB"), int)
    red, green, _ = np.moveaxis(pixels[:, : pixels.shape[1] // 3], 2, 0)
    assert (green > red + 60).sum() > 5000

import pytest

pytest.importorskip("tensorflow")
keras = pytest.importorskip("keras")

import numpy as np  # noqa: E402
from check_cases import check_model, models_in  # noqa: E402
from keras_models import Sample  # noqa: E402
from make_keras_cases import write_case, write_seeds  # noqa: E402


def test_random_models_agree_with_keras(tmp_path):
    assert write_seeds(tmp_path, range(25)) >= 18
    for path in models_in(tmp_path):
        check_model(path)


@pytest.mark.parametrize("name", ["MobileNetV3Small", "EfficientNetB0", "ResNet50", "ConvNeXtTiny"])
def test_applications_agree_with_keras(tmp_path, name):
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = getattr(keras.applications, name)(
        weights=None, include_top=False, input_shape=(64, 64, 3)
    )
    images = rng.uniform(0, 255, (2, 64, 64, 3)).astype("float32")
    for layer in model.layers:
        # With the initial weights, the signal dies away and blocks are scaled to nothing.
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
        if type(layer).__name__ == "LayerScale":
            layer.gamma.assign(rng.uniform(0.2, 0.5, layer.gamma.shape))
    model(rng.uniform(0, 255, (8, 64, 64, 3)).astype("float32"), training=True)
    assert np.std(model(images)) > 0.01
    assert write_case(tmp_path, Sample(model, [[images]]))
    for path in models_in(tmp_path):
        check_model(path)

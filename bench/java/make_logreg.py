"""Write the logreg workload to the folder given: 32 named inputs, and one sigmoid unit."""

import sys

import tf_keras as keras

if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    inputs = [keras.Input((1,), name=f"f{i}") for i in range(32)]
    unit = keras.layers.Dense(1, "sigmoid", name="p")
    keras.Model(inputs, unit(keras.layers.Concatenate()(inputs))).save(sys.argv[1])

"""The baseline for serving.py: a Keras model behind FastAPI. Takes the model and a port."""

import sys

import numpy as np
import tf_keras
import uvicorn
from fastapi import FastAPI, Request

model = tf_keras.models.load_model(sys.argv[1], compile=False)


async def predict(request: Request) -> dict[str, object]:
    ids = np.array((await request.json())["instances"], np.int32)
    # This is many times faster than model.predict.
    return {"predictions": model.predict_on_batch(ids).tolist()}


app = FastAPI()
app.add_api_route("/v1/models/m:predict", predict, methods=["POST"])
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="error")

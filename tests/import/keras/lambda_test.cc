// Replays the functions that fixtures/make_lambdas.py compiled with each version of Python.

#include <map>
#include <random>

#include <gtest/gtest.h>

#include "base/blob.h"
#include "base/convert.h"
#include "eval/interpreter.h"
#include "graph/builder.h"
#include "import/keras/lambda/function.h"
#include "support/errors.h"

namespace vivace::keras::lambda {
namespace {

Json Cases() { return Json::Parse(Blob::OpenFile("fixtures/text/lambdas.json").ReadAll()); }

Tensor Apply(const Json& saved, const Json& module = {}) {
  Graph graph;
  Builder builder(graph);
  const Value x = Input(DType::kFloat32, Dims{Dim(), 3});
  builder.SetOutputs({SavedFunction(saved, module).Call({{x}}, {2, 15}).ToValue()});
  const Tensor inputs[] = {Tensor::Of<float>({2, 3}, {1, 2, 3, 4, 5, 6})};
  return Interpret(graph, inputs)[0];
}

Json Saved(const Json& test, const Json& code) {
  return Json(Json::Array{code, test["defaults"], test["closure"]});
}

TEST(Lambda, ComputesWhatTensorFlowDoesFromEveryPython) {
  const Json cases = Cases();
  for (const auto& [name, test] : cases.AsObject()) {
    if (test["values"].is_null()) continue;
    ASSERT_GE(test["code"].AsObject().size(), 9);
    for (const auto& [version, code] : test["code"].AsObject()) {
      SCOPED_TRACE(name + " in " + version);
      Tensor y;
      const Json saved = Saved(test, code);
      EXPECT_NO_THROW(y = Apply(saved));
      EXPECT_THAT(y.shape(), testing::ElementsAreArray(Object::FromJson(test["shape"]).AsInts()));
      const std::vector<double> values = ToDoubles(y);
      for (size_t i = 0; i < values.size(); ++i) {
        EXPECT_FLOAT_EQ(values[i], test["values"].At(i).AsDouble());
      }
    }
  }
}

TEST(Lambda, RefusesOtherCodeAndSaysWhy) {
  const std::map<std::string, std::string> reasons = {
      {"branch", "a branch"},      {"loop", "a loop"},           {"handler", "beyond plain"},
      {"global", "\"SCALE\""},     {"import", "imports \"os\""}, {"function", "tf.io.read_file"},
      {"aliased_list", "in place"}};
  const Json cases = Cases();
  for (const auto& [name, reason] : reasons) {
    const Json& test = cases.At(name);
    for (const auto& compiled : test["code"].AsObject()) {
      SCOPED_TRACE(name + " in " + compiled.first);
      EXPECT_FAILS(UnsupportedError, reason, Apply(Saved(test, compiled.second)));
    }
  }
}

TEST(Lambda, TakesAFunctionByNameOnlyFromALibrary) {
  EXPECT_THAT(ToDoubles(Apply(Json("square"), Json("keras.src.ops.numpy"))),
              testing::ElementsAre(1, 4, 9, 16, 25, 36));
  EXPECT_FAILS(UnsupportedError, "\"square\"", Apply(Json("square"), Json("__main__")));
}

TEST(Lambda, DamagedCodeGivesAResultOrAnError) {
  std::mt19937 random(3);
  const Json test = Cases()["statements"];
  int refused = 0;
  for (const auto& compiled : test["code"].AsObject()) {
    for (int trial = 0; trial < 150; ++trial) {
      std::string code = compiled.second.AsString();
      code[random() % code.size()] = static_cast<char>('A' + random() % 26);
      try {
        Apply(Saved(test, Json(code)));
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace vivace::keras::lambda

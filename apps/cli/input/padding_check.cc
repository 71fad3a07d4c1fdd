#include "input/padding_check.h"

#include <algorithm>

#include "input/elements.h"
#include "peer/difference.h"

namespace vivace::cli {
namespace {

// The rows with the other side taken for `option`. Empty if none of them needed it.
std::vector<Row> OtherSide(const Signature& signature, const Batch& batch,
                           std::string_view option) {
  const auto concerns = [&](const Row& row) {
    return std::ranges::count(row.guesses, option, &Guess::option) > 0;
  };
  if (std::ranges::none_of(batch.rows, concerns)) return {};
  std::vector<Row> rows = batch.rows;
  for (Row& row : rows) {
    for (const Guess& guess : row.guesses) {
      if (guess.option != option) continue;
      const auto spec = std::ranges::find(signature.inputs, guess.input, &TensorSpec::name);
      row.examples[spec - signature.inputs.begin()] = FitExample(*spec, guess.other_side);
    }
  }
  return rows;
}

bool GivesTheSame(const Subject& subject, std::span<const Row> rows,
                  std::span<const Tensor> outputs) {
  if (subject.inspector().has_state()) return false;  // Trying would move it on.
  const std::vector<Tensor> others =
      subject.model().Run(Views(Stack(subject.signature(), rows)), subject.place());
  return std::ranges::equal(outputs, others, [](const Tensor& a, const Tensor& b) {
    return FindDifference("", a, b, {.relative = 1e-5, .absolute = 1e-7}).agrees();
  });
}

}  // namespace

void CheckGuesses(const Subject& subject, const Batch& batch, std::span<const Tensor> outputs) {
  std::vector<std::string> needed;
  for (const char* option : {"--padding", "--truncating"}) {
    const std::vector<Row> rows = OtherSide(subject.signature(), batch, option);
    if (rows.empty() || GivesTheSame(subject, rows, outputs)) continue;
    needed.push_back(fmt::format("{0} pre or {0} post", option));
  }
  if (needed.empty()) return;
  throw UsageError(fmt::format(
      "the answers depend on the side where texts are padded or cut, and the model does not say "
      "which it was trained on. Pass {}{}, as for pad_sequences, whose default is pre.",
      needed[0], needed.size() > 1 ? ", and " + needed[1] : ""));
}

}  // namespace vivace::cli

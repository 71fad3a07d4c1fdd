#include "verify_calls.h"

#include <algorithm>

#include "base/fail.h"
#include "input/samples.h"
#include "terminal.h"

namespace vivace::cli {

int64_t ForEachCall(const Subject& subject, const VerifyOptions& options,
                    FunctionRef<bool(const Batch&)> use) {
  if (options.input.files.empty()) {
    use({SampleInputs(subject, options.input, options.rows)});
    return subject.fixed_rows() > 0 ? subject.fixed_rows() : options.rows;
  }
  Feed feed(subject, options.input, options.rows);
  ProgressBar bar;
  int64_t rows = 0;
  while (const std::optional<Batch> batch = feed.Next()) {
    rows += std::max<int64_t>(std::ssize(batch->rows), 1);
    if (!use(*batch)) break;
    bar.Show(feed.progress(), rows, "row");
  }
  if (rows == 0) Fail<InputError>("the input has no rows");
  return rows;
}

}  // namespace vivace::cli

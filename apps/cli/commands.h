#pragma once

#include "options.h"

namespace vivace::cli {

// Each prints its result, as JSON if `json`, and returns the exit status. Failures are thrown.

int Inspect(const ModelOptions& model, bool json);
int Run(const ModelOptions& model, const RunOptions& options, bool json);
int Verify(const ModelOptions& model, const VerifyOptions& options, bool json);
int VerifyPrecision(const ModelOptions& model, const VerifyOptions& options, bool json);
int Export(const ModelOptions& model, const ExportOptions& options, bool json);
int Bench(const ModelOptions& model, const BenchOptions& options, bool json);
int Compare(const CompareOptions& options, bool json);
int Profile(const ModelOptions& model, const ProfileOptions& options, bool json);

[[noreturn]] void Serve(const std::vector<std::string>& arguments);

std::string VersionText();

}  // namespace vivace::cli

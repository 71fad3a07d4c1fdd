// The command line's grammar and help. CLI11 is slow to compile, so no other file includes it.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands.h"
#include "terminal.h"
#include "vivace/error.h"
#include "wording.h"

namespace vivace::cli {
namespace {

struct Arguments {
  ModelOptions model;
  RunOptions run;
  VerifyOptions verify;
  ExportOptions exporting;
  BenchOptions bench;
  CompareOptions compare;
  ProfileOptions profile;
  bool json = false;
  int status = kSuccess;
};

CLI::Validator Between(double low, double high) { return CLI::Range(low, high).description(""); }
CLI::Validator Positive() { return CLI::Range(1, 1 << 24).description(""); }

// A list in one argument, as in "1,32". The option may be repeated.
template <typename T>
CLI::Option* AddList(CLI::App& command, const char* name, std::vector<T>& list, const char* help) {
  return command.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
}

template <typename Target, typename T>
void AddChoice(CLI::App& command, const char* name, Target& target,
               const std::map<std::string, T>& choices, const char* help) {
  command
      .add_option_function<std::string>(
          name, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
}

CLI::App& AddCommand(CLI::App& app, Arguments& arguments, const char* name, const char* summary,
                     const char* examples, std::function<int()> run) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.footer(std::string("Examples:\n") + examples);
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  command.callback([&arguments, run = std::move(run)] { arguments.status = run(); });
  return command;
}

void AddModel(CLI::App& command, ModelOptions& model, bool with_threads = true) {
  command.add_option("MODEL", model.path, ".keras, .h5, .tflite, a frozen .pb or a SavedModel")
      ->required();
  command.option_defaults()->group("Model");
  command.add_option("--signature", model.signature, "Which signature, if not the default");
  command.add_option("--weights", model.load.weights, "The weights for an architecture in JSON");
  AddList(command, "--inputs", model.load.inputs, "The nodes to feed in a frozen graph");
  AddList(command, "--outputs", model.load.outputs, "The graph's nodes or Keras's layers to fetch");
  if (with_threads) {
    command.add_option("--threads", model.load.threads, "The most threads for one call")
        ->check(Positive());
  }
  command.add_option("--precision", model.load.precision,
                     "Narrow the weights: float16, bfloat16, int8 or int4");
  command.add_option("--seed", model.load.seed, "Make a random model repeat its answers")
      ->check(Between(0, 0x1p64));
  command.add_flag("--optimize,!--no-optimize", model.load.optimize,
                   "Without, the model runs on plain reference loops");
  command.option_defaults()->group("Options");
}

void AddInputs(CLI::App& command, InputOptions& input, bool made_up) {
  const std::map<std::string, Padding::End> ends = {{"pre", Padding::kPre},
                                                    {"post", Padding::kPost}};
  const std::map<std::string, Interpolation> methods = {
      {"nearest", Interpolation::kNearest},   {"box", Interpolation::kBox},
      {"bilinear", Interpolation::kBilinear}, {"hamming", Interpolation::kHamming},
      {"bicubic", Interpolation::kBicubic},   {"lanczos", Interpolation::kLanczos}};
  command.add_option(
      "INPUT", input.files,
      std::string("FILE or NAME=FILE: .npy .npz .json .jsonl .csv .txt, or pictures") +
          (made_up ? ". By default, random" : ""));
  command.option_defaults()->group("Input");
  if (made_up) {
    command.add_option("--size", input.size, "The length of open axes in random inputs (32)")
        ->check(Positive());
  }
  command.add_option("--input-format", input.format, "For standard input (-) and odd file names");
  AddList(command, "--columns", input.columns, "The CSV columns or JSON members to use, in order");
  command.add_flag_function(
      "--header,!--no-header", [&input](int64_t count) { input.header = count > 0; },
      "Whether a CSV file's first line names its columns");
  command.add_option("--skip-lines", input.skip_lines, "Lines to leave out at the top")
      ->check(Between(0, 1e15));
  command.add_flag("--decimal-comma", input.decimal_comma, "Numbers are written as 1,5");
  CLI::Option* tokenizer = command.add_option(
      "--tokenizer", input.tokenizer, "A Keras Tokenizer as JSON or pickle, or `bytes` for UTF-8");
  command.add_flag("--lowercase", input.lowercase, "Put text in lower case first");
  command
      .add_option("--maxlen", input.maxlen, "The length to pad ids to, if the model does not say")
      ->check(Positive())
      ->needs(tokenizer);
  AddChoice(command, "--padding", input.padding, ends, "Where zeros go: pre or post");
  AddChoice(command, "--truncating", input.truncating, ends, "Where to cut ids: pre or post");
  AddChoice(command, "--interpolation", input.interpolation, methods,
            "nearest (as load_img), box, bilinear, hamming, bicubic or lanczos");
  command.add_option("--pixels", input.pixels, "Black and white: 0:255, 0:1 or -1:1")
      ->check(CLI::IsMember({"0:255", "0:1", "-1:1"}).description(""));
  command.option_defaults()->group("Options");
}

void AddInspect(CLI::App& app, Arguments& a) {
  AddModel(AddCommand(app, a, "inspect", "Show a model's signatures, layers and kernels",
                      "  vivace inspect sentiment.h5\n"
                      "  vivace inspect saved_model --signature classify --json",
                      [&a] { return Inspect(a.model, a.json); }),
           a.model);
}

void AddRun(CLI::App& app, Arguments& a) {
  CLI::App& command =
      AddCommand(app, a, "run", "Run a model on arrays, tables, text or pictures",
                 "  vivace run churn.keras customers.csv -o scores.csv\n"
                 "  vivace run ranker.keras user=users.npy item=items.npy --json\n"
                 "  vivace run sentiment.h5 reviews.txt --tokenizer tokenizer.json\n"
                 "  vivace run detector.tflite street.jpg --labels coco.txt --draw boxes.png",
                 [&a] { return Run(a.model, a.run, a.json); });
  AddModel(command, a.model);
  AddInputs(command, a.run.input, false);
  OutputOptions& output = a.run.output;
  command.add_option("--batch-size", a.run.batch_size, "The most rows in a call")
      ->check(Positive());
  command.add_option("-o,--output", output.path, "A file to write. Its name tells the format");
  command.add_option("--format", output.format, "table, json, jsonl, csv, npy or npz")
      ->check(CLI::IsMember({"table", "json", "jsonl", "csv", "npy", "npz"}).description(""))
      ->excludes("--json");
  command.add_option("--labels", output.labels, "The names of the classes, one on each line");
  command.add_option("--top", output.top, "How many classes to show (1)")->check(Positive());
  command.add_option("--min-score", output.min_score, "The least score of a box to show (0.5)");
  command.add_option("--draw", output.draw, "A PNG file to draw a detector's boxes in");
}

void AddVerify(CLI::App& app, Arguments& a) {
  CLI::App& command = AddCommand(app, a, "verify", "Check a model's answers against TensorFlow's",
                                 "  vivace verify sentiment.h5 --python ~/envs/tf/bin/python\n"
                                 "  vivace verify churn.keras customers.csv --expected scores.npy",
                                 [&a] { return Verify(a.model, a.verify, a.json); });
  VerifyOptions& verify = a.verify;
  AddModel(command, a.model);
  AddInputs(command, verify.input, true);
  command.add_option("--python", verify.python, "A Python that has TensorFlow, Keras or LiteRT");
  command.add_option("--expected", verify.expected, "Saved outputs: .npy, .npz or .json")
      ->excludes("--python");
  command.add_option("--rows", verify.rows, "Rows in a call (32)")->check(Positive());
  command
      .add_option("--rtol", verify.relative, "Allowed share of an output's largest value (1e-4)")
      ->check(Between(0, 1e30));
  command.add_option("--atol", verify.absolute, "Allowed difference besides that (1e-6)")
      ->check(Between(0, 1e30));
  command
      .add_option("--steps", verify.steps, "Allowed steps of a quantized output, besides noise (2)")
      ->check(Between(0, 1e30));
}

void AddExport(CLI::App& app, Arguments& a) {
  CLI::App& command =
      AddCommand(app, a, "export", "Write one file that every language opens, with no Keras",
                 "  vivace export saved_model -o model.vivace --precision int8\n"
                 "  vivace export model.keras -o model.vivace --python ~/envs/tf/bin/python "
                 "--import layers.py",
                 [&a] { return Export(a.model, a.exporting, a.json); });
  AddModel(command, a.model, false);
  command.add_option("-o,--output", a.exporting.output, "The file to write")->required();
  command.add_option("--python", a.exporting.python,
                     "A Python with Keras, to trace your code (python3)");
  command
      .add_option("--import", a.exporting.imports, "A file or module that defines it. Repeatable")
      ->allow_extra_args(false);
}

void AddBench(CLI::App& app, Arguments& a) {
  CLI::App& command = AddCommand(
      app, a, "bench", "Measure load time, latency, throughput and memory",
      "  vivace bench model.h5 --batch-size 1,256 --callers 1,4 -o today.json\n"
      "  vivace bench model.h5 --python old/bin/python --python new/bin/python -o both.json",
      [&a] { return Bench(a.model, a.bench, a.json); });
  BenchOptions& bench = a.bench;
  AddModel(command, a.model, false);
  AddInputs(command, bench.input, true);
  command
      .add_option("--python", bench.pythons, "Also measure this Python's TensorFlow. Repeatable")
      ->allow_extra_args(false);
  AddList(command, "--batch-size", bench.batch_sizes, "Rows in a call (1)")->check(Positive());
  AddList(command, "--threads", bench.threads, "The most threads for one call (every CPU)")
      ->check(Between(1, 1024));
  AddList(command, "--callers", bench.callers, "Threads that call at once (1)")
      ->check(Between(1, 1024));
  command.add_option("--rounds", bench.rounds, "How often to take turns (15)")
      ->check(Between(1, 200));
  command.add_option("--round-time", bench.round_seconds, "Seconds for each turn (0.05)")
      ->check(Between(0, 3600));
  command.add_option("-o,--output", bench.output, "Save the samples as JSON, for `compare`");
}

void AddCompare(CLI::App& app, Arguments& a) {
  CLI::App& command =
      AddCommand(app, a, "compare", "Tell whether a slowdown is real. Exits with 1 if it is",
                 "  vivace compare before.json after.json --threshold 10\n"
                 "  vivace compare nightly/*.json --html report.html\n"
                 "  vivace compare both.json     (the Pythons of one result)",
                 [&a] { return Compare(a.compare, a.json); });
  command.add_option("RESULT", a.compare.files, "From `vivace bench -o`, oldest first")->required();
  command
      .add_option("--threshold", a.compare.threshold_percent, "The slowdown to accept, in % (5)")
      ->check(Between(0, 1e6));
  command.add_option("--html", a.compare.html, "Write a report with plots, in one file");
  command.add_option("--svg", a.compare.svg, "Write the plots alone");
}

void AddProfile(CLI::App& app, Arguments& a) {
  CLI::App& command =
      AddCommand(app, a, "profile", "Show where a model's time goes, layer by layer",
                 "  vivace profile model.h5 -o before.json --flame-graph model.svg\n"
                 "  vivace profile model.h5 --against before.json\n"
                 "  vivace profile after.json --against before.json --flame-graph change.svg",
                 [&a] { return Profile(a.model, a.profile, a.json); });
  ProfileOptions& profile = a.profile;
  AddModel(command, a.model);
  AddInputs(command, profile.input, true);
  command.add_option("--batch-size", profile.batch_size, "Rows in a call (1)")->check(Positive());
  command.add_option("--time", profile.seconds, "Seconds to run for (0.5)")
      ->check(Between(0, 3600));
  command.add_option("-o,--output", profile.output, "Save the profile as JSON");
  command.add_option("--against", profile.against, "A saved profile to show the change from");
  command.add_option("--flame-graph", profile.flame_graph, "Write a flame graph, as SVG");
}

// With --json, a failure is JSON too.
int Report(const std::exception& error, bool json, int status) {
  PrintError(error.what());
  if (json) {
    const bool unsupported = dynamic_cast<const UnsupportedError*>(&error) != nullptr;
    Json::Object members = {{"error", JsonText(error.what())}};
    if (unsupported) members.emplace_back("unsupported", Json::Array{JsonText(error.what())});
    std::puts(Json(members).Dump().c_str());
  }
  return status;
}

int Main(int count, char** words) {
  Arguments arguments;
  CLI::App app("Runs trained TensorFlow and Keras models, proves them right, and times them.",
               "vivace");
  try {
    // The server's flags are its own.
    if (count > 1 && std::string_view(words[1]) == "serve") Serve({words + 2, words + count});
    app.set_version_flag("--version", VersionText, "Show the version, instruction set and threads");
    app.footer(
        "Examples:\n  vivace run model.keras rows.csv\n  vivace bench --help\n\n"
        "The exit status is 0 for success, 1 for a failure and 2 for a wrong call.\n"
        "VIVACE_THREADS, VIVACE_ISA and NO_COLOR are read from the environment.");
    app.require_subcommand(0, 1);
    for (const auto add :
         {AddInspect, AddRun, AddVerify, AddExport, AddBench, AddCompare, AddProfile}) {
      add(app, arguments);
    }
    app.add_subcommand("serve", "Run vivace-server, with tensorflow_model_server's flags");
    app.parse(count, words);
    if (!app.get_subcommands().empty()) return arguments.status;
    std::fputs(app.help().c_str(), stderr);
    return kWrongCall;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongCall;
  } catch (const UsageError& error) {
    return Report(error, arguments.json, kWrongCall);
  } catch (const std::bad_alloc&) {
    return Report(Error("there is not enough memory"), arguments.json, kFailure);
  } catch (const std::exception& error) {
    return Report(error, arguments.json, kFailure);
  }
}

}  // namespace
}  // namespace vivace::cli

int main(int count, char** words) try {
  return vivace::cli::Main(count, words);
} catch (...) {  // Reporting an error has itself failed.
  return vivace::cli::kFailure;
}

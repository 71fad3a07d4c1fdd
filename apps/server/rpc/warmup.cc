#include "server/rpc/warmup.h"

#include "base/blob.h"
#include "base/byte_reader.h"
#include "base/files.h"
#include "formats/crc32c.h"
#include "server/rpc/inference.h"
#include "vivace/watch.h"

namespace vivace::server {
namespace {

constexpr int kMostRecords = 1000;
// A record may take this many times as long as a request.
constexpr int kSlowerWhenCold = 10;

std::string_view TakeChecked(ByteReader& file, uint64_t size) {
  const std::string_view bytes = file.Take(size);
  if (file.Read<uint32_t>() != MaskedCrc(Crc32c(bytes))) {
    Fail<FormatError>("a checksum is wrong. The file must be an uncompressed TFRecord");
  }
  return bytes;
}

// A TFRecord's record is a length and then the data, each followed by its checksum.
std::string_view TakeRecord(ByteReader& file) {
  ByteReader length(TakeChecked(file, sizeof(uint64_t)), "a length");
  return TakeChecked(file, length.Read<uint64_t>());
}

// `log` is a PredictionLog.
void Replay(Proto log, const std::shared_ptr<const Servable>& servable, const Options& options) {
  enum { kClassify = 2, kRegress = 3, kMultiInference = 4, kPredict = 6, kRequest = 1 };
  if (log.Has(kMultiInference)) {
    RunTasks(log.Message(kMultiInference).Message(kRequest), servable, options);
    return;
  }
  Job job = {.servable = servable};
  if (log.Has(kPredict)) {
    DecodePredict(log.Message(kPredict).Message(kRequest), job, options);
  } else if (log.Has(kClassify) || log.Has(kRegress)) {
    job.api = log.Has(kClassify) ? Api::kClassify : Api::kRegress;
    const Proto call = log.Message(log.Has(kClassify) ? kClassify : kRegress);
    DecodeExamples(call.Message(kRequest), job, options);
  } else {
    Fail<FormatError>("it is not a Predict, Classify, Regress or MultiInference request");
  }
  job.encode(job, servable->Run(*job.method, job.inputs));
}

}  // namespace

void ReplayWarmup(const std::shared_ptr<const Servable>& servable, const std::string& version_path,
                  const Options& options) {
  const std::string path = version_path + "/assets.extra/tf_serving_warmup_requests";
  if (!options.enable_model_warmup || !IsFile(path)) return;
  const std::string bytes = Blob::OpenFile(path).ReadAll();
  const auto timeout = RequestTimeout(options);
  ByteReader file(bytes, "the record");
  for (int record = 1; !file.done(); ++record) {
    if (record > kMostRecords) Fail<FormatError>("{} has over {} records", path, kMostRecords);
    try {
      const Watch watch(timeout ? Watch::Seconds(kSlowerWhenCold * *timeout) : Watch::kNoTimeout);
      Replay(Proto(TakeRecord(file)), servable, options);
    } catch (const std::exception& error) {
      const Code code = CurrentStatus().code;
      if (code == Code::kCancelled) throw;
      Refuse(code == Code::kDeadlineExceeded ? code : Code::kDataLoss, "{}: record {}: {}", path,
             record, error.what());
    }
  }
}

}  // namespace vivace::server

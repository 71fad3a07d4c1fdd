#include "import/tflite/file.h"

#include "base/fail.h"
#include "formats/flat.h"
#include "import/tflite/model_generated.h"

namespace vivace::tflite {
namespace {

using schema::TensorType;

constexpr char kIdentifier[] = "TFL3";
constexpr uint32_t kSchemaVersion = 3;

constexpr std::pair<TensorType, DType> kDTypes[] = {
    {TensorType::FLOAT32, DType::kFloat32},   {TensorType::FLOAT16, DType::kFloat16},
    {TensorType::BFLOAT16, DType::kBFloat16}, {TensorType::FLOAT64, DType::kFloat64},
    {TensorType::INT8, DType::kInt8},         {TensorType::UINT8, DType::kUInt8},
    {TensorType::INT16, DType::kInt16},       {TensorType::UINT16, DType::kUInt16},
    {TensorType::INT32, DType::kInt32},       {TensorType::UINT32, DType::kUInt32},
    {TensorType::INT64, DType::kInt64},       {TensorType::UINT64, DType::kUInt64},
    {TensorType::INT4, DType::kInt8},         {TensorType::INT2, DType::kInt8},
    {TensorType::BOOL, DType::kBool},         {TensorType::COMPLEX64, DType::kComplex64},
    {TensorType::STRING, DType::kString},
};

std::optional<DType> DTypeFor(TensorType type) {
  for (const auto& [known, dtype] : kDTypes) {
    if (known == type) return dtype;
  }
  return std::nullopt;
}

int Checked(int64_t index, size_t count, std::string_view what) {
  if (index < 0 || index >= static_cast<int64_t>(count)) {
    Fail<FormatError>("it refers to {} {}, but has {}", what, index, count);
  }
  return static_cast<int>(index);
}

// `list` is null if the file leaves it out.
template <typename T>
const T& ItemOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index,
                std::string_view what) {
  const int place = Checked(index, Count(list), what);
  return *list->Get(place);
}

Shape ReadShape(const flatbuffers::Vector<int32_t>* sizes) {
  return sizes != nullptr ? Shape(sizes->begin(), sizes->end()) : Shape();
}

std::vector<int> ReadIndices(schema::Indices type, const void* table, Copier& copier) {
  const auto widen = [&](const auto* holder) {
    const auto values = copier.Numbers(holder->values());
    return std::vector<int>(values.begin(), values.end());
  };
  switch (table != nullptr ? type : schema::Indices::NONE) {
    case schema::Indices::Int32s:
      return widen(static_cast<const schema::Int32s*>(table));
    case schema::Indices::Uint16s:
      return widen(static_cast<const schema::Uint16s*>(table));
    case schema::Indices::Uint8s:
      return widen(static_cast<const schema::Uint8s*>(table));
    default:
      return {};
  }
}

Sparsity ReadSparsity(const schema::SparsityParameters& entry, Copier& copier) {
  return {copier.Numbers(entry.traversal_order()), copier.Numbers(entry.block_map()),
          ReadEach(entry.levels(), [&](const schema::SparseLevel& level) {
            return Sparsity::Level{level.compressed() != 0, level.dense_size(),
                                   ReadIndices(level.segments_type(), level.segments(), copier),
                                   ReadIndices(level.indices_type(), level.indices(), copier)};
          })};
}

void ReadQuantization(const schema::QuantizationParameters& entry, Copier& copier,
                      TensorInfo& tensor) {
  if (const schema::Blockwise* blocks = entry.details_as_Blockwise()) {
    tensor.blocks = {blocks->block_size(), blocks->scales(), blocks->zero_points()};
    return;
  }
  if (Count(entry.scale()) == 0) return;
  Quantization quantization{copier.Numbers(entry.scale()), copier.Numbers(entry.zero_point()),
                            entry.axis()};
  const size_t count = quantization.scales.size();
  if (quantization.zero_points.size() == 1) {
    quantization.zero_points = std::vector(count, quantization.zero_points[0]);
  }
  if (quantization.zero_points.size() != count) {
    Fail<FormatError>("tensor {} has {} scales and {} zero points", Quote(tensor.name), count,
                      quantization.zero_points.size());
  }
  tensor.quantization = std::move(quantization);
}

// Reads the tables that refer to the model's buffers and operator codes.
class Reader {
 public:
  Reader(std::string_view file, const schema::Model& model, Copier& copier)
      : file_(file), model_(model), copier_(copier) {}

  std::string_view ReadBuffer(uint32_t index) const {
    if (index == 0) return {};  // Reserved for tensors that have no data.
    const schema::Buffer& buffer = ItemOf(model_.buffers(), index, "buffer");
    return InlineOrAt(buffer.data(), buffer.offset(), buffer.size());
  }

  Subgraph ReadSubgraph(const schema::SubgraphEntry& entry) const {
    const size_t count = Count(entry.tensors());
    return {BytesOf(entry.name()),
            ReadEach(entry.tensors(), [&](const auto& tensor) { return ReadTensor(tensor); }),
            TensorList(entry.inputs(), count), TensorList(entry.outputs(), count),
            ReadEach(entry.operators(), [&](const auto& op) { return ReadOperator(op, count); })};
  }

 private:
  std::string_view InlineOrAt(const flatbuffers::Vector<uint8_t>* data, uint64_t offset,
                              uint64_t size) const {
    if (offset <= 1) return BytesOf(data);
    if (offset > file_.size() || size > file_.size() - offset) {
      Fail<FormatError>("a buffer lies past its end, so it was probably cut short");
    }
    return file_.substr(offset, size);
  }

  std::vector<int> TensorList(const flatbuffers::Vector<int32_t>* list, size_t count,
                              bool optional = false) const {
    std::vector<int> tensors = copier_.Numbers(list);
    for (const int tensor : tensors) {
      if (tensor != -1 || !optional) Checked(tensor, count, "tensor");
    }
    return tensors;
  }

  TensorInfo ReadTensor(const schema::TensorEntry& entry) const {
    TensorInfo tensor{.name = BytesOf(entry.name()),
                      .type = entry.type(),
                      .dtype = DTypeFor(entry.type()),
                      .shape = ReadShape(entry.shape()),
                      .signature = ReadShape(entry.shape_signature()),
                      .has_rank = entry.has_rank() || Count(entry.shape()) > 0,
                      .is_variable = entry.is_variable(),
                      .data = ReadBuffer(entry.buffer())};
    if (entry.external_buffer() != 0) {
      Fail<UnsupportedError>("tensor {} is stored in another file", Quote(tensor.name));
    }
    if (tensor.signature.size() != tensor.shape.size()) tensor.signature = tensor.shape;
    for (int64_t& size : tensor.signature) size = std::max(size, kAnySize);
    for (int64_t& size : tensor.shape) size = size == kAnySize ? 1 : size;
    if (entry.quantization() != nullptr) ReadQuantization(*entry.quantization(), copier_, tensor);
    if (entry.sparsity() != nullptr) tensor.sparsity = ReadSparsity(*entry.sparsity(), copier_);
    return tensor;
  }

  Operator ReadOperator(const schema::OperatorEntry& entry, size_t tensors) const {
    const schema::OperatorCode& kind =
        ItemOf(model_.operator_codes(), entry.code_index(), "operator code");
    const auto code = std::max(kind.code(), static_cast<schema::Builtin>(kind.small_code()));
    const bool custom = code == schema::Builtin::CUSTOM;
    return {.name = custom ? BytesOf(kind.custom_name()) : EnumNameBuiltin(code),
            .code = static_cast<int>(code),
            .custom = custom,
            .inputs = TensorList(entry.inputs(), tensors, true),
            .outputs = TensorList(entry.outputs(), tensors),
            .intermediates = TensorList(entry.intermediates(), tensors),
            .custom_options = InlineOrAt(entry.custom_options(), entry.custom_options_offset(),
                                         entry.custom_options_size()),
            .entry = &entry};
  }

  std::string_view file_;
  const schema::Model& model_;
  Copier& copier_;
};

SignatureDef ReadSignature(const schema::SignatureEntry& entry,
                           const std::vector<Subgraph>& subgraphs, Copier& copier) {
  const int subgraph = Checked(entry.subgraph(), subgraphs.size(), "subgraph");
  const auto read = [&](const auto* list) {
    auto aliases = ReadEach(list, [&](const schema::NamedTensor& named) {
      return SignatureDef::Alias{
          copier.Text(named.name()),
          Checked(named.tensor(), subgraphs[subgraph].tensors.size(), "tensor")};
    });
    std::ranges::stable_sort(aliases, {}, &SignatureDef::Alias::name);
    return aliases;
  };
  return {copier.Text(entry.key()), subgraph, read(entry.inputs()), read(entry.outputs())};
}

}  // namespace

bool IsTflite(const Blob& file) { return file.size() >= 8 && file.Read(4, 4) == kIdentifier; }

File::File(Tensor bytes) : bytes_(std::move(bytes)) {
  const std::string_view file(reinterpret_cast<const char*>(bytes_.bytes()), bytes_.byte_size());
  const auto* model = VerifiedRoot<schema::Model>(file, kIdentifier);
  if (model == nullptr) Fail<FormatError>("it is a TensorFlow Lite file, but damaged or cut short");
  if (model->version() != kSchemaVersion) {
    Fail<UnsupportedError>("it has version {} of TensorFlow Lite's format, and vivace reads {}",
                           model->version(), kSchemaVersion);
  }
  Copier copier(file.size());
  const Reader reader(file, *model, copier);
  subgraphs_ =
      ReadEach(model->subgraphs(), [&](const auto& entry) { return reader.ReadSubgraph(entry); });
  if (subgraphs_.empty()) Fail<FormatError>("it holds no graph");
  signatures_ = ReadEach(model->signatures(), [&](const auto& entry) {
    return ReadSignature(entry, subgraphs_, copier);
  });
  description_ = BytesOf(model->description());
  for (size_t i = 0; i < Count(model->metadata()); ++i) {
    const schema::NamedBuffer& named = *model->metadata()->Get(i);
    if (BytesOf(named.name()) == "TFLITE_METADATA") metadata_ = reader.ReadBuffer(named.buffer());
    if (BytesOf(named.name()) == "signature_defs_metadata") {
      serving_metadata_ = reader.ReadBuffer(named.buffer());
    }
  }
}

const Subgraph& File::subgraph(int index) const {
  return subgraphs_[Checked(index, subgraphs_.size(), "subgraph")];
}

std::string_view TypeName(const TensorInfo& tensor) {
  const std::string_view name = EnumNameTensorType(tensor.type);
  return name.empty() ? "a type newer than vivace" : name;
}

}  // namespace vivace::tflite

#include "formats/protobuf.h"

#include <algorithm>
#include <bit>

#include <protozero/pbf_reader.hpp>

#include "base/byte_reader.h"
#include "base/fail.h"

namespace vivace {
namespace {

using Wire = protozero::pbf_wire_type;

struct Field {
  int number;
  Wire wire;
  uint64_t bits = 0;
  std::string_view text;
};

// Visits the fields in order, for as long as `visit` returns true.
template <typename F>
void ScanWhile(std::string_view bytes, F visit) try {
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    Field field = {static_cast<int>(reader.tag()), reader.wire_type()};
    if (field.wire == Wire::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.text = {view.data(), view.size()};
    } else if (field.wire == Wire::varint) {
      field.bits = reader.get_uint64();
    } else {
      field.bits = field.wire == Wire::fixed32 ? reader.get_fixed32() : reader.get_fixed64();
    }
    if (!visit(field)) return;
  }
} catch (const protozero::exception&) {
  Fail<FormatError>("a protocol buffer is damaged or cut short");
}

template <typename F>
void Scan(std::string_view bytes, F visit) {
  ScanWhile(bytes, [&](const Field& field) { return visit(field), true; });
}

Field Last(std::string_view bytes, int number, Wire wire) {
  Field last = {};
  Scan(bytes, [&](const Field& field) {
    if (field.number == number && field.wire == wire) last = field;
  });
  return last;
}

// Visits the bits of each number in a repeated field.
template <typename F>
void ForEachNumber(std::string_view bytes, int number, Wire wire, F visit) {
  Scan(bytes, [&](const Field& field) {
    if (field.number != number) return;
    if (field.wire == wire) visit(field.bits);
    for (ByteReader packed(field.text, "a list of numbers"); !packed.done();) {
      visit(wire == Wire::varint    ? packed.ReadVarint()
            : wire == Wire::fixed32 ? packed.Read<uint32_t>()
                                    : packed.Read<uint64_t>());
    }
  });
}

}  // namespace

bool Proto::Has(int field) const {
  bool found = false;
  Scan(bytes_, [&](const Field& next) { found |= next.number == field; });
  return found;
}

int64_t Proto::Int(int field) const {
  return static_cast<int64_t>(Last(bytes_, field, Wire::varint).bits);
}

uint32_t Proto::Fixed32(int field) const {
  return static_cast<uint32_t>(Last(bytes_, field, Wire::fixed32).bits);
}

float Proto::Float(int field) const { return std::bit_cast<float>(Fixed32(field)); }

std::string_view Proto::Text(int field) const {
  return Last(bytes_, field, Wire::length_delimited).text;
}

Proto Proto::Leading(int field) const {
  Proto first;
  ScanWhile(bytes_, [&](const Field& next) {
    if (next.number == field) first = Proto(next.text);
    return next.number != field;
  });
  return first;
}

std::vector<int64_t> Proto::Ints(int field) const {
  std::vector<int64_t> values;
  ForEachInt(field, [&](int64_t value) { values.push_back(value); });
  return values;
}

std::vector<float> Proto::Floats(int field) const {
  std::vector<float> values;
  ForEachFloat(field, [&](float value) { values.push_back(value); });
  return values;
}

std::vector<double> Proto::Doubles(int field) const {
  std::vector<double> values;
  ForEachNumber(bytes_, field, Wire::fixed64,
                [&](uint64_t bits) { values.push_back(std::bit_cast<double>(bits)); });
  return values;
}

std::vector<std::string_view> Proto::Texts(int field) const {
  std::vector<std::string_view> texts;
  ForEachText([&](int number, std::string_view text) {
    if (number == field) texts.push_back(text);
  });
  return texts;
}

std::vector<Proto> Proto::Messages(int field) const {
  const std::vector<std::string_view> texts = Texts(field);
  return {texts.begin(), texts.end()};
}

std::vector<std::pair<std::string_view, Proto>> Proto::Map(int field) const {
  std::vector<std::pair<std::string_view, Proto>> map;
  for (const Proto entry : Messages(field)) map.emplace_back(entry.Text(1), entry.Message(2));
  std::stable_sort(map.begin(), map.end(), [](auto& a, auto& b) { return a.first < b.first; });
  return map;
}

Proto Proto::Entry(int field, std::string_view key) const {
  Proto value;
  Scan(bytes_, [&](const Field& entry) {
    if (entry.number != field || Proto(entry.text).Leading(1).bytes() != key) return;
    value = Proto(entry.text).Message(2);
  });
  return value;
}

void Proto::ForEachText(FunctionRef<void(int, std::string_view)> visit) const {
  Scan(bytes_, [&](const Field& field) {
    if (field.wire == Wire::length_delimited) visit(field.number, field.text);
  });
}

void Proto::ForEachInt(int field, FunctionRef<void(int64_t)> visit) const {
  ForEachNumber(bytes_, field, Wire::varint,
                [&](uint64_t bits) { visit(static_cast<int64_t>(bits)); });
}

void Proto::ForEachFloat(int field, FunctionRef<void(float)> visit) const {
  ForEachNumber(bytes_, field, Wire::fixed32,
                [&](uint64_t bits) { visit(std::bit_cast<float>(static_cast<uint32_t>(bits))); });
}

}  // namespace vivace

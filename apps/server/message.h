#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <protozero/pbf_writer.hpp>

namespace vivace::server {

// A protocol buffer being written. formats/protobuf.h reads them.
class Message {
 public:
  Message& Int(int field, int64_t value) {
    protozero::pbf_writer(bytes_).add_int64(field, value);
    return *this;
  }
  Message& Float(int field, float value) {
    protozero::pbf_writer(bytes_).add_float(field, value);
    return *this;
  }
  Message& Text(int field, std::string_view text) {
    protozero::pbf_writer(bytes_).add_bytes(field, text.data(), text.size());
    return *this;
  }
  Message& Add(int field, const Message& inner) { return Text(field, inner.bytes_); }
  // One entry of a map from strings to messages.
  Message& Entry(int field, std::string_view key, const Message& value) {
    return Add(field, Message().Text(1, key).Add(2, value));
  }

  const std::string& bytes() const { return bytes_; }
  std::string Take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace vivace::server

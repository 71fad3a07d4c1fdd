#include "server/rpc/reflection.h"

#include <algorithm>
#include <map>
#include <vector>

#include "server/message.h"
#include "server/status.h"

namespace vivace::server {
namespace {

// The FileDescriptorSet that protoc makes of the files in protos/, and of gRPC's own.
constexpr unsigned char kDescriptors[] = {
#include "descriptors.inc"
};

// The fields of FileDescriptorProto, DescriptorProto and ServiceDescriptorProto.
enum { kName = 1, kPackage = 2, kImports = 3, kMessages = 4, kEnums = 5, kServices = 6 };
enum { kFields = 2, kNestedMessages = 3, kNestedEnums = 4 };
enum { kMethods = 2 };

// The fields of ServerReflectionRequest and ServerReflectionResponse.
enum { kHost = 1, kByName = 3, kBySymbol = 4, kByExtension = 5, kExtensionsOf = 6, kList = 7 };
enum { kRequest = 2, kFiles = 4, kExtensions = 5, kServiceList = 6, kError = 7 };

struct Index {
  Index();
  // Adds what a repeated field of `parent` declares, and returns the full names.
  std::vector<std::pair<std::string, Proto>> Declare(Proto file, const std::string& scope,
                                                     Proto parent, int field);
  void DeclareMessages(Proto file, const std::string& scope, Proto parent, int field);

  std::map<std::string, Proto, std::less<>> files;
  std::map<std::string, Proto, std::less<>> files_by_symbol;
  Message services;
};

Index::Index() {
  const Proto set({reinterpret_cast<const char*>(kDescriptors), sizeof(kDescriptors)});
  for (const Proto file : set.Messages(1)) {
    files.emplace(file.Text(kName), file);
    const std::string package(file.Text(kPackage));
    DeclareMessages(file, package, file, kMessages);
    Declare(file, package, file, kEnums);
    for (const auto& [name, service] : Declare(file, package, file, kServices)) {
      services.Add(1, Message().Text(kName, name));
      Declare(file, name, service, kMethods);
    }
  }
}

std::vector<std::pair<std::string, Proto>> Index::Declare(Proto file, const std::string& scope,
                                                          Proto parent, int field) {
  std::vector<std::pair<std::string, Proto>> declared;
  for (const Proto child : parent.Messages(field)) {
    declared.emplace_back(fmt::format("{}.{}", scope, child.Text(kName)), child);
    files_by_symbol.emplace(declared.back().first, file);
  }
  return declared;
}

void Index::DeclareMessages(Proto file, const std::string& scope, Proto parent, int field) {
  for (const auto& [name, message] : Declare(file, scope, parent, field)) {
    Declare(file, name, message, kFields);
    Declare(file, name, message, kNestedEnums);
    DeclareMessages(file, name, message, kNestedMessages);
  }
}

// The file, and then all that it imports.
Message WithImports(Proto file, const Index& index) {
  std::vector<std::string_view> names = {file.Text(kName)};
  Message files;
  for (size_t i = 0; i < names.size(); ++i) {
    const Proto next = index.files.find(names[i])->second;
    files.Text(1, next.bytes());
    for (const std::string_view name : next.Texts(kImports)) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return files;
}

Message Failure(Code code, std::string_view text) {
  return Message().Int(1, static_cast<int>(code)).Text(2, text);
}

}  // namespace

bool IsReflection(std::string_view method) {
  return method == "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo" ||
         method == "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
}

std::string AnswerReflection(Proto request) {
  constexpr size_t kLongest = 4096;  // It holds no more than two names.
  if (request.bytes().size() > kLongest) {
    Refuse(Code::kResourceExhausted, "A request for reflection is over {} bytes.", kLongest);
  }
  static const Index index;
  Message response;
  response.Text(kHost, request.Text(kHost)).Text(kRequest, request.bytes());
  if (request.Has(kList)) return response.Add(kServiceList, index.services).Take();
  if (request.Has(kByExtension)) {
    return response.Add(kError, Failure(Code::kNotFound, "No message has extensions.")).Take();
  }
  for (const int field : {kByName, kBySymbol, kExtensionsOf}) {
    if (!request.Has(field)) continue;
    const std::string_view name = request.Text(field);
    const auto& files = field == kByName ? index.files : index.files_by_symbol;
    if (const auto file = files.find(name); file == files.end()) {
      response.Add(kError, Failure(Code::kNotFound, "There is no " + Quote(name)));
    } else if (field == kExtensionsOf) {
      response.Add(kExtensions, Message().Text(kName, name));
    } else {
      response.Add(kFiles, WithImports(file->second, index));
    }
    return response.Take();
  }
  return response
      .Add(kError, Failure(Code::kUnimplemented, "The request asks nothing that is known."))
      .Take();
}

}  // namespace vivace::server

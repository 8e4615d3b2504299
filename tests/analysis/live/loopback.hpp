#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>
#include <string>

#include "os/file.hpp"

namespace heapwright::test {

/// Listens on a free port of the loopback interface.
struct LoopbackListener {
  LoopbackListener() {
    sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;
    auto* general = reinterpret_cast<sockaddr*>(&place);
    if (bind(socket.descriptor(), general, size) != 0 || listen(socket.descriptor(), 4) != 0 ||
        getsockname(socket.descriptor(), general, &size) != 0) {
      throw std::runtime_error(os::last_error());
    }
    address = "127.0.0.1:" + std::to_string(ntohs(place.sin_port));
  }

  os::File socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string address;
};

}  // namespace heapwright::test

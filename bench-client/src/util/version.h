#pragma once

#define CLIENT_VERSION "0.2.0"

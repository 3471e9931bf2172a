dlc_add_executable(dlc-eval Main.cpp LINK DlcDriver)

/* Binaries and debug files are read in place, so one that shrinks or fails raises SIGBUS. */
#ifndef CMD_MAPPED_FILES_H
#define CMD_MAPPED_FILES_H

/* Has that end the run like any other failure, with the name of the file. */
void report_faults_in_mapped_files(void);

#endif

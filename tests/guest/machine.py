"""A QEMU guest that runs real kernel drivers on emulated disks. It needs no KVM, no root
and no network."""

import base64
import json
import subprocess

from tests.guest import image
from tests.processes import wait_until

MIB = 1 << 20
SHORT_RUN = "--exact -l 4K -h 4K -t 64K"
AS_USER = "/bin/setpriv --reuid=1000 --regid=1000 --clear-groups env HOME=/tmp/home"
PLANTED_SERIAL = "WD-PLANTED7654321"
PLANTED_WWN = "50014ee2b7654321"
BAD_SECTOR = 20 * MIB // 512
CREATE_MIRROR = "mdadm --create /dev/md0 --run --assume-clean --level=1 -n 2 $work $spare\n"

# For each disk: its size, options for its image, and its device. Kernel names vary between
# boots, so each disk has a unique size that identifies it.
DISKS = {
    "wd20ears": (
        2_000_398_934_016,
        "",
        "ide-hd,bus=ide.0,model=WDC WD20EARS-00MVWB0,ver=51.0AB51,"
        f"serial={PLANTED_SERIAL},wwn=0x{PLANTED_WWN}",
    ),
    "large": (
        4_000_787_030_016,
        "",
        "ide-hd,bus=ide.1,model=ST4000DM004-2CV104,ver=0001,physical_block_size=4096,"
        "rotation_rate=5425,write-cache=off",
    ),
    "large_work": (1024 * MIB, "", "ide-hd,bus=ide.2,model=WDC WD10EARS-00Y5B1,ver=80.00A80"),
    # Small, because --rewrite begins by reading up to 272 MiB.
    "work": (70 * MIB, "", "ide-hd,bus=ide.3"),
    "spare": (71 * MIB, "", "ide-hd,bus=ide.4"),
    "sas_4kn": (
        41 * MIB,
        "",
        "scsi-hd,bus=scsi.0,vendor=SEAGATE,product=ST4000NM0095,ver=E004,rotation_rate=7200,"
        "logical_block_size=4096,physical_block_size=4096,port_wwn=0x5000c50000000001",
    ),
    "read_only": (42 * MIB, ",readonly=on", "scsi-hd,bus=scsi.0"),
    "path_a": (43 * MIB, "", "scsi-hd,bus=scsi.0,wwn=0x5000c50000000002"),
    "path_b": (44 * MIB, "", "scsi-hd,bus=scsi.0,wwn=0x5000c50000000002"),
    "raid": (45 * MIB, "", "scsi-hd,bus=scsi.0,vendor=DELL,product=PERC H730P"),
    "bad_sector": (
        40 * MIB,
        ",file.driver=blkdebug,file.inject-error.0.event=read_aio,"
        f"file.inject-error.0.sector={BAD_SECTOR}",
        "scsi-hd,bus=scsi.0",
    ),
    "nvme": (46 * MIB, "", "nvme-ns,bus=nvme,logical_block_size=4096,physical_block_size=4096"),
    "zoned": (256 * MIB, "", "nvme-ns,bus=nvme,zoned=on"),
    "usb_storage": (
        21 * MIB,
        "",
        "scsi-hd,bus=bot.0,vendor=ST310005,product=24AS,ver=0100,physical_block_size=4096",
    ),
    "uas": (
        22 * MIB,
        "",
        "scsi-hd,bus=uas.0,scsi-id=0,lun=0,vendor=JMicron,product=Generic,ver=0508,"
        "physical_block_size=4096",
    ),
    "card": (32 * MIB, "", "sd-card"),
    "virtio": (47 * MIB, "", "virtio-blk-pci"),
}
CONTROLLERS = [
    *("virtio-scsi-pci,id=scsi", "nvme,id=nvme,serial=PLANTEDNVME", "sdhci-pci"),
    *("qemu-xhci", "usb-bot,id=bot", "usb-uas,id=uas"),
]
# The timer check fails on a busy host. The last four options only reduce the run time.
KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1 no_timer_check"
    " mitigations=off cryptomgr.notests init_on_alloc=0 nokaslr"
)
SIZES = {name: disk[0] for name, disk in DISKS.items()} | {"scsi_debug": 16 * MIB}


class Guest:
    """`guest(script)` runs a shell script in it; each disk's path is in $name and `disks`."""

    def __init__(self, directory, client_binary):
        self.directory = directory
        self.disks = {}
        kernel, initramfs = image.build_initramfs(directory, client_binary)
        self.command = [
            *("qemu-system-x86_64", "-accel", "tcg", "-machine", "q35", "-m", "1024"),
            *("-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
            *("-serial", f"file:{directory / 'console'}", "-serial", "stdio"),
            *("-kernel", kernel, "-initrd", initramfs),
            *("-append", KERNEL_OPTIONS),
        ]
        for controller in CONTROLLERS:
            self.command += ["-device", controller]
        for name, (size, options, device) in DISKS.items():
            with self.get_image_path(name).open("wb") as file:
                file.truncate(size)
            key = "file.image.filename" if "blkdebug" in options else "file"
            drive = f"if=none,id=d-{name},format=raw,cache=unsafe,discard=unmap{options}"
            self.command += ["-drive", f"{drive},{key}={self.get_image_path(name)}"]
            self.command += ["-device", f"{device},drive=d-{name}"]

    def get_image_path(self, name):
        return self.directory / f"{name}.img"

    def __enter__(self):
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        try:
            assert self.read_line() == "ready"
            wait_until(self.find_disks, "the guest's disks")
            names = " ".join(f"{name}={path}" for name, path in self.disks.items())
            self(f"echo export {names} > /run/disks")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        for name in DISKS:
            self.get_image_path(name).unlink()

    def read_line(self):
        line = self.process.stdout.readline()
        assert line, "the guest has stopped:\n" + (self.directory / "console").read_text()
        return line.strip()

    def find_disks(self):
        lines = self("cd /sys/block; grep . */size").stdout.split()
        paths = {int(line.split(":")[1]) * 512: f"/dev/{line.split('/')[0]}" for line in lines}
        self.disks = {name: paths.get(size) for name, size in SIZES.items()}
        return all(self.disks.values())

    def __call__(self, script, status=0):
        line = base64.b64encode(f". /run/disks\n{script}".encode()).decode()
        print(line, file=self.process.stdin, flush=True)
        code, *streams = self.read_line().split(",")
        stdout, stderr = (base64.b64decode(stream).decode() for stream in streams)
        assert status in (None, int(code)), f"{script}\nstatus {code}\n{stdout}{stderr}"
        return subprocess.CompletedProcess(script, int(code), stdout, stderr)

    def json(self, script):
        return json.loads(self(f"{script} --json").stdout)
